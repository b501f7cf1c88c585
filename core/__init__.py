"""Everything that the apps and the command line share, one sub-package a stage."""
