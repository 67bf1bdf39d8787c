"""Reports. Views build blocks of plain text, and only the two renderers know any markup."""
