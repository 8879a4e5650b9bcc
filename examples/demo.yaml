# Small enough to train in a few minutes on two CPU cores.
encoder: distilbert/distilroberta-base
reader: never
num_train_epochs: 8
data_name: the model-labelled example sentences of eppac
