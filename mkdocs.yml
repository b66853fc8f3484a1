site_name: Isurus
site_dir: build/manual
strict: true
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false  # it would come from another host
  navigation_depth: 2
  sticky_navigation: false  # it would scroll the search box away
extra_css: [site.css]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
- Start:
  - index.md
  - install.md
- Tasks:
  - field-day.md
  - your-vehicle.md
  - gliders.md
  - survey.md
  - operating.md
- Reference:
  - commands.md
  - mission.md
  - logs.md
  - formats.md
  - afloat.md
  - results.md
  - findings.md
  - field-tools.md
  - python.md
  - ros.md
  - hardware.md
  - simulator.md
  - scenario.md
  - campaigns.md
  - limits.md
  - glossary.md
- Method:
  - method.md
  - figures.md
  - architecture.md
