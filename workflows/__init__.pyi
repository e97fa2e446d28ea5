from .demonstration import demo as demo
from .packets.study import study_packets as study_packets
from .senders import compare_senders as compare_senders
