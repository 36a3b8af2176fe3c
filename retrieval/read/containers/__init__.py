"""Mail, archives and other files that hold files."""
