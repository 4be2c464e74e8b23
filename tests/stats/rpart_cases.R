# Writes rpart_cases.json.gz: synthetic data sets, and what rpart makes of each.
# Usage, from this folder: Rscript rpart_cases.R
library(rpart)
set.seed(20)
CASES <- 64

pick <- function(...) sample(list(...), 1)[[1]]

make_case <- function(k) {
  rows <- pick(60, 120, 250, 400)
  sizes <- pick(12, 30, c(6, 2), c(20, 3), c(5, 4, 3), c(9, 7, 2), c(6, 2, 4, 2), c(3, 2, 3, 2, 3))
  ordered <- runif(length(sizes)) < 0.5
  # Uneven positions tell a cut midway between values from one midway between ranks.
  positions <- lapply(sizes, function(n) if (runif(1) < 0.5) seq_len(n) else cumsum(sample(4, n, TRUE)))
  codes <- sapply(sizes, function(n) sample(n, rows, TRUE, rexp(n) + 0.1))
  effects <- sapply(seq_along(sizes), function(j) rnorm(sizes[j])[codes[, j]])
  signal <- pick(0, 0.4, 1) * rowSums(effects) + pick(0, 1) * effects[, 1] * effects[, ncol(effects)]
  y <- switch(k %/% 2 %% 4 + 1,
    round(signal + rnorm(rows), 2),
    rbinom(rows, 1, plogis(signal)),
    rbinom(rows, 1, plogis(signal - 2)),
    round(50 * exp(signal / 3 + rnorm(rows)))
  )
  weight <- if (k %% 2) rep(1, rows) else round(exp(rnorm(rows, 0, 0.7)) + 0.05, 2)
  limits <- pick(c(20, 7, 30, 1e-4), c(20, 7, 30, 1e-4), c(20, 7, 30, 0.01), c(10, 3, 30, 1e-3), c(6, 2, 3, 1e-4))
  fold <- sample(rep_len(seq_len(pick(5, 10)), rows))
  list(codes = codes, positions = positions, ordered = ordered, y = y, weight = weight, limits = limits, fold = fold)
}

predictors <- function(case, codes) {
  columns <- lapply(seq_along(case$ordered), function(j) {
    if (case$ordered[j]) case$positions[[j]][codes[, j]] else factor(codes[, j], seq_along(case$positions[[j]]))
  })
  as.data.frame(setNames(columns, paste0("x", seq_along(columns))))
}

fit <- function(case, rows, xval = case$fold[rows], features = seq_along(case$ordered)) {
  data <- cbind(predictors(case, case$codes)[features], y = case$y)[rows, ]
  control <- rpart.control(
    minsplit = case$limits[1], minbucket = case$limits[2], maxdepth = case$limits[3], cp = case$limits[4],
    xval = xval, maxcompete = 0, maxsurrogate = 0
  )
  rpart(y ~ ., data, weights = case$weight[rows], method = "anova", control = control)
}

# Every combination of levels, seen or not, with the last feature changing fastest.
every_cell <- function(case) {
  grid <- expand.grid(rev(lapply(case$positions, seq_along)))
  predictors(case, as.matrix(rev(grid)))
}

node_of <- function(tree, cells) {
  tree$frame$yval <- seq_len(nrow(tree$frame))
  predict(tree, cells)
}

# rpart lets rounding decide ties, so a case counts only if reordering rows and columns changes nothing.
# It also stops an unseen level at a node whose children are the same size, where we choose a side.
is_clear <- function(case, tree) {
  rows <- seq_along(case$y)
  cells <- every_cell(case)
  ends_in_leaves <- function(t, at) all(t$frame$var[node_of(t, at)] == "<leaf>")
  agrees <- function(features) {
    other <- fit(case, sample(rows), features = features)
    isTRUE(all.equal(other$cptable, tree$cptable, 1e-10)) &&
      isTRUE(all.equal(predict(other, cells), predict(tree, cells), 1e-10)) &&
      identical(sort(other$frame$var), sort(tree$frame$var))
  }
  fold_is_clear <- function(m) {
    whole <- modifyList(case, list(limits = c(case$limits[1:3], 0)))
    ends_in_leaves(fit(whole, rows[case$fold != m], 0), predictors(case, case$codes)[case$fold == m, , drop = FALSE])
  }
  features <- seq_along(case$ordered)
  nrow(tree$cptable) > 2 && ends_in_leaves(tree, cells) && all(sapply(unique(case$fold), fold_is_clear)) &&
    all(replicate(4, agrees(features) && agrees(rev(features))))
}

# rpart's own cross-validation sends a level that a fold never saw to another side than predict() does.
# So the folds are fitted, pruned and predicted one by one, which must agree with it when no feature is unordered
# (bar the largest tree, as a fold fitted alone measures `cp` against its own root).
held_out_error <- function(case, tree) {
  cp <- tree$cptable[, "CP"]
  cutoffs <- c(1e9, sqrt(cp[-1] * cp[-length(cp)]))
  errors <- sapply(unique(case$fold), function(m) {
    held <- case$fold == m
    part <- fit(case, which(!held), 0)
    scale <- tree$frame$dev[1] / part$frame$dev[1] * part$frame$wt[1] / tree$frame$wt[1]
    people <- predictors(case, case$codes)[held, , drop = FALSE]
    sapply(cutoffs * scale, function(at) sum(case$weight[held] * (predict(prune(part, at), people) - case$y[held])^2))
  })
  error <- rowSums(errors) / tree$frame$dev[1]
  stopifnot(!all(case$ordered) || max(head(abs(error - tree$cptable[, "xerror"]), -1)) < 1e-10)
  error
}

json <- function(x) {
  if (!is.list(x)) return(paste0("[", paste(sprintf("%.13g", as.numeric(x)), collapse = ","), "]"))
  parts <- sapply(x, json)
  if (is.null(names(x))) return(paste0("[", paste(parts, collapse = ","), "]"))
  paste0("{", paste0('"', names(x), '":', parts, collapse = ","), "}")
}

stored_case <- function(k) {
  repeat {
    case <- make_case(k)
    tree <- fit(case, seq_along(case$y))
    if (is_clear(case, tree)) break
  }
  table <- tree$cptable
  cells <- every_cell(case)
  halfway <- mean(table[nrow(table) %/% 2 + 0:1, "CP"])
  xerror <- held_out_error(case, tree)
  case$codes <- lapply(seq_along(case$ordered), function(j) case$codes[, j] - 1)
  case$fold <- case$fold - 1
  json(c(case, list(
    feature = match(tree$frame$var, names(cells), 0) - 1, people = tree$frame$n, mean = tree$frame$yval,
    node = node_of(tree, cells) - 1, halfway = halfway, pruned = predict(prune(tree, halfway), cells),
    cp = table[, "CP"], splits = table[, "nsplit"], xerror = xerror
  )))
}

out <- gzfile("rpart_cases.json.gz", "w", compression = 9)
writeLines(paste0("[", paste(sapply(seq_len(CASES), stored_case), collapse = ",\n"), "]"), out)
close(out)
