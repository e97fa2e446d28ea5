from .captures.degradation import Degradation as Degradation
from .results import Capture as Capture
from .results import Flow as Flow
from .results import Period as Period
from .results import read_capture as read_capture
from .scanning import Batch as Batch
from .scanning import scan as scan
from .scores import five_scores as five_scores
