"""Everything that outlives the daemon: blobs in plain files, the rest in SQLite."""
