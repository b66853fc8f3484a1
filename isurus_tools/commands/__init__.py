"""One module for each subcommand; its function `command` is picked up by `isurus_tools.cli`."""
