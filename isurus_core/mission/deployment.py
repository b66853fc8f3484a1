"""Mission keys that say whose glider it is, for the OG1 export. None of them changes a number."""

from typing import Annotated, Literal

from pydantic import Field

from isurus_core.mission.section import Section

Words = Annotated[str, Field(min_length=1, max_length=500)]


class Deployment(Section):
    serial: Words | None = None  #: With its maker's prefix, such as sg005, unit_713 or sea035.
    model: Words | None = None  #: The glider's make and model.
    wmo_id: Words | None = None  #: Its WMO identifier.
    #: R is as sent ashore, and P as read after recovery.
    data_mode: Literal["R", "P", "A", "D", "M", "delayed"] | None = None
    investigator: Words | None = None  #: The principal investigator.
    email: Words | None = None  #: The investigator's address.
    operator: Words | None = None  #: The institution.
    ctd_model: Words | None = None  #: The CTD's make and model.
    ctd_serial: Words | None = None  #: The CTD's serial number.
    #: Any further attributes of the file by their names in OG1, or of a variable as `VARIABLE:attribute`.
    attributes: dict[Annotated[str, Field(pattern=r"^([A-Za-z]\w*:)?[A-Za-z]\w*$", max_length=200)], str] | None = None


class DeploymentKeys(Section):
    deployment: Deployment | None = None  #: Whose glider it is, for the OG1 export.
