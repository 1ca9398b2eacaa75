"""Every option, declared once. The library's keywords and checks, and the command's flags, come from here."""
