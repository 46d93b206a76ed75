"""CoVIRA: a consensus of predictors, without a truth to train on."""
