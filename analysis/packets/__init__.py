"""Classifiers that read sequences of packets in place of scores: PERT, and its rival HAST-II."""

# Named <encoder>_<merging>.
MODELS = {
    "pert_concat": "Pre-trained transformer, concatenated",
    "pert_lstm": "Pre-trained transformer, LSTM",
    "hast_concat": "CNN, concatenated",
    "hast_lstm": "CNN, LSTM",
}
