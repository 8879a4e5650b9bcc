# Table 2, TACREV. Train on TACRED's train.json and dev.json, beside the patch from DFKI-NLP/tacrev.
# Score test.json with --label-file test_patch.json.
recipe: paper
encoder: FacebookAI/roberta-large
mark_mentions: false  # the paper's exact input
label_file: [dev_patch.json]
data_name: TACREV
data_credit: Zhang et al. 2017, corrected by Alt et al. 2020. The text is licensed by the Linguistic Data Consortium.
