# SemEval-2010 Task 8. Train on the task's TRAIN_FILE.TXT.
reader: never  # one pair a sentence, so a second read would double the cost
data_name: SemEval-2010 Task 8
data_credit: >-
  Hendrickx et al. 2010, "SemEval-2010 Task 8: Multi-Way Classification of Semantic Relations Between Pairs of
  Nominals". Licensed under CC BY 3.0.
