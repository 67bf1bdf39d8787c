"""`audit --patch`: small edits of workflows and their scripts, each proved before it is kept."""
