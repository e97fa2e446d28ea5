from .reading import MAX_BYTES as MAX_BYTES
from .reading import read_table as read_table
from .spelling import MISSING as MISSING
from .spelling import column_name as column_name
from .table import Table as Table
from .writing import safe_cell as safe_cell
from .writing import write_csv as write_csv
