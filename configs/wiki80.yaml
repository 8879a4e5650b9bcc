# Wiki80. Train on OpenNRE's wiki80_train.txt.
reader: never  # one pair a sentence, so a second read would double the cost
data_name: Wiki80
data_credit: Han et al. 2018 (FewRel) and Han et al. 2019 (OpenNRE). Licensed under the MIT licence.
