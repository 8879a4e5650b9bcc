# Table 2, TACRED. Train on the LDC's train.json, with its dev.json as dev.
recipe: paper
encoder: FacebookAI/roberta-large
mark_mentions: false  # the paper's exact input
data_name: TACRED
data_credit: Zhang et al. 2017. Licensed by the Linguistic Data Consortium.
