from .kinds import KINDS as KINDS
from .kinds import Edge as Edge
from .kinds import Topology as Topology
from .link import Link as Link
from .network import Network as Network
