from .measures import MeasuredRun as MeasuredRun
from .measures import Measures as Measures
from .measures import measure_runs as measure_runs
from .page import Plot as Plot
from .page import plot as plot
from .sweep import draw_sweep as draw_sweep
from .timeline import draw_run as draw_run
