"""What moot remembers: cached replies, past reviews and dismissals."""
