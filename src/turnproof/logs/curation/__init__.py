"""Work on a log that has been read: choosing dialogs, describing them, accepting answers."""
