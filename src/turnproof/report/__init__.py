"""Results as files and terminal output. The pages are drawn in the browser by the modules in `assets`."""
