"""CoVIRA: a consensus of yes/no predictors, without a truth to train on."""
