"""Runs jobs with no workers. One that is started anew runs its caller's script again, unless that guards against it."""

from collections.abc import Generator, Mapping

from isurus_tools.campaign.cluster import Cluster
from isurus_tools.campaign.job import Job, attempt
from isurus_tools.campaign.journal import Row, code_digest


class InProcess(Cluster):
    def run(self, jobs: Mapping[str, Job]) -> Generator[tuple[str, Row], None, None]:
        for key, job in jobs.items():
            yield key, attempt(job, code_digest())
