"""Reading and writing surveys. `read.read_survey` is the entry point, and the other modules are its stages."""
