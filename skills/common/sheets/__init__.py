"""Spreadsheets and delimited text: `book.read_book` gives every cell, `table.read_table` one clean table."""
