"""Sizes past which a log is refused. Each is far above what real logs hold."""

#: Also holds for what a gzip or xlsx file unpacks to.
MAX_FILE_BYTES = 512 * 2**20
MAX_MESSAGE_CHARACTERS = 2_000_000
MAX_DIALOG_MESSAGES = 20_000
MAX_NESTING = 100
#: Rows times columns over all sheets, empty cells included.
MAX_WORKBOOK_CELLS = 20_000_000
#: A row of a few bytes takes hundreds in memory, so a table's size in bytes does not bound that.
MAX_TABLE_MESSAGES = 2_000_000
