"""The routes. Each task's path has its command's name."""
