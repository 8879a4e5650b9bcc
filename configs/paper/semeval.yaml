# Table 2, SemEval-2010 Task 8. Train on the task's TRAIN_FILE.TXT, and score TEST_FILE_FULL.TXT.
recipe: paper
encoder: FacebookAI/roberta-large
mark_mentions: false  # the paper's exact input
data_name: SemEval-2010 Task 8
data_credit: Hendrickx et al. 2010. Licensed under CC BY 3.0.
