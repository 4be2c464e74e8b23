# Writes raking.csv: a synthetic panel, and its weights after R's survey package rakes it to two margins.
# Run in this folder: Rscript raking.R
suppressMessages(library(survey))
set.seed(1)
n <- 240
panel <- data.frame(
  age = sample(c("18-34", "35-54", "55+"), n, TRUE, c(0.5, 0.3, 0.2)),
  gender = sample(c("female", "male"), n, TRUE, c(0.6, 0.4)),
  region = sample(c("east", "north", "west"), n, TRUE),
  weight = round(rlnorm(n, 0, 0.4), 4)
)
age_by_gender <- data.frame(
  age = rep(c("18-34", "35-54", "55+"), 2), gender = rep(c("female", "male"), each = 3),
  Freq = c(14, 17, 20, 15, 17, 17) * 1000
)
region <- data.frame(region = c("east", "north", "west"), Freq = c(45, 20, 35) * 1000)
design <- svydesign(~1, weights = ~weight, data = panel)
raked <- rake(design, list(~ age + gender, ~region), list(age_by_gender, region), control = list(maxit = 500, epsilon = 1e-13))
panel$raked <- signif(weights(raked), 12)
write.csv(panel, "raking.csv", row.names = FALSE, quote = FALSE)
