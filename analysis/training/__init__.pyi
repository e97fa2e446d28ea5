from .job import Training as Training
from .job import train as train
