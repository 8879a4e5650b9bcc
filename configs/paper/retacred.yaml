# Table 2, Re-TACRED. Train on TACRED's train.json and dev.json, beside the maps from gstoica27/Re-TACRED.
# Score test.json with --label-file test_id2label.json.
recipe: paper
encoder: FacebookAI/roberta-large
mark_mentions: false  # the paper's exact input
label_file: [train_id2label.json, dev_id2label.json]
data_name: Re-TACRED
data_credit: Zhang et al. 2017, relabelled by Stoica et al. 2021. The text is licensed by the Linguistic Data Consortium.
