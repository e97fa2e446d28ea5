from .models import feature_matrix as feature_matrix
from .models import load_model as load_model
from .models import save_model as save_model
from .sites.learn import learn_across_sites as learn_across_sites
from .training import train as train
