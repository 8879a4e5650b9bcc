# Table 2, Wiki80. Train on OpenNRE's wiki80_train.txt, and score wiki80_val.txt.
recipe: paper
encoder: FacebookAI/roberta-large
mark_mentions: false  # the paper's exact input
data_name: Wiki80
data_credit: Han et al. 2018 (FewRel) and Han et al. 2019 (OpenNRE). Licensed under the MIT licence.
