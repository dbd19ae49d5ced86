"""Reading CSV, Excel and Parquet tables: cells, headers, number formats and chunks."""
