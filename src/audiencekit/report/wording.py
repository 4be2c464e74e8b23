"""The fixed prose of the reports. Sentences that hold figures are built beside the tables that they describe."""

REACH_METHODS = {
    "bayes": (
        "A Bayesian model estimates TV and online exposure in every demographic cell. It takes the level from the"
        " single-source panel, learns how far the online panel is biased and how far the two media depend on each"
        " other, and borrows only as far as that allows. Intervals come from the model's posterior."
    ),
    "deir": (
        "Data enriched incremental reach (DEIR; Chen, Koehler, Owen, Remy and Shi) fits a regression tree to the"
        " single-source panel and to imputed data sets, and chooses the tree's size and their weights by"
        " cross-validation."
    ),
    "panel_only": "A regression tree, pruned by cross-validation, is fitted to the single-source panel alone.",
    "fusion": "Fusion multiplies online reach in both panels by the share of similar people whom TV missed.",
    "odds_ratio_fusion": (
        "Odds-ratio fusion takes online reach from both panels, and the dependence between TV and online from the"
        " single-source panel."
    ),
}
BOOTSTRAP = "Intervals come from a bootstrap of the whole procedure."
REACH_TERMS = [
    ("Incremental reach", "The share of a group reached online and not by TV. One point is 1% of the group."),
    ("Net reach", "The share reached by TV, online or both."),
    ("Share of online", "Incremental reach as a share of online reach."),
    ("Index", "A group's incremental reach, where everyone's is 100."),
    ("Panelists", "People in the single-source panel, which measures both media."),
    (
        "Flag",
        "The figure rests on few panelists or none, and so mostly on the model. Such a row is shaded in a table and"
        " hollow in a chart.",
    ),
]
INTERVALS = (
    "95% interval",
    "Shown in brackets, or in columns that end in _low and _high. It allows for sampling error, and not for"
    " errors of measurement or for bias in the trusted sample.",
)
ONE_PANEL = "No online panel was given here, so every figure rests on the single-source panel alone."
ROUNDING = "Rounded figures may not add up exactly."
OFFICIAL_TV = "TV reach is set to the official figure, and the other figures follow from it."
BEFORE_OFFICIAL_TV = {
    "compare": (
        "The fitted methods are matched to the official TV reach. The direct count and the figures worked out from"
        " it keep the panel's own TV reach, so a gap between the two sets is expected."
    ),
    "segments": "These segments are from before TV reach was matched to the official figure.",
}
YES_OR_NO = "{} is left out, and so is net, since no panelist has more than one exposure to it."
NO_PEOPLE = "No census in people was given, so there are shares only."

CHECKS = "Borrowing from a second source can rest on two assumptions. A ratio of 1 means that one holds exactly."
CHECKS_MATTER = {
    "bayes": "The estimate takes neither assumption for granted: where one fails, it borrows less.",
    "deir": "The estimate weighs both assumptions by cross-validation, so a failure can bias it somewhat.",
    "panel_only": "The estimate uses neither assumption.",
    "fusion": "The estimate relies on both assumptions, so a failure biases it.",
    "odds_ratio_fusion": "The estimate relies on the first assumption, so its failure biases it.",
}
RATIOS = (
    "The panels' ratio is online reach in the online panel relative to the panel. The odds ratio is that of TV and"
    " online among similar people. At 1, an assumption holds exactly."
)
GAIN = "How many panelists a direct count would need to be as precise, for everyone and for a typical group."
COMPARE = (
    "The direct count assumes nothing, and is the noisiest in small groups. The other methods trade some risk of"
    " bias for precision."
)
COMPARE_BY = "In the charts by group, grey bars are the direct count's 95% intervals."
BESIDE_DIRECT = (
    "Each campaign's incremental reach, beside the panel's direct count and the figure that would hold if TV and"
    " online were independent."
)
DATA_SETS = {
    "D0": "the panel's own incremental reach",
    "D1": "imputed, taking the two panels as alike",
    "D2": "imputed, taking TV and online as independent",
    "D3": "imputed on both assumptions",
}
SEGMENTS = "The tree's segments. Everyone in a segment has the same estimate."
SIMPLEX = "Each point is a set of weights, shaded by its least cross-validated error. The ring marks the choice."
CROSS_VALIDATION = "The sets of weights and tree sizes with the least error on held-out panelists."
BUILD_UP = (
    "Cumulative reach at the end of each week. Incremental reach can fall, as TV reaches people whom online"
    " reached first."
)
COST = (
    "The whole spend is set against each row's reach. Amounts are in the currency in which spend was given. The cost"
    " per thousand is for people reached, not impressions."
)
DIFFERENCE = "The first less the second, in points. An interval that leaves out 0 shows a credible difference."
MANY_CAMPAIGNS = "With this many campaigns, each has one chart. The workbook has their frequency and build-up."

READERSHIP_METHODS = {
    "bayes": (
        "A variance-components model of each title separates real differences between issues from sampling error"
        " and from errors shared by a survey week. It shrinks each issue toward the average by as much as its"
        " sample warrants."
    ),
    "mri": "Raw indices are shrunk toward 100 by the rule of Frankel, Baim, Galin and Agresti.",
    "raw": "Indices are the survey's own, with no shrinkage.",
}
CURRENCY = "Audiences are scaled so that the final issues of a title's base period average to its currency."
NO_CURRENCY = "No currency was given, so there are indices only."
DRIFT = "A slow drift in the weekly survey cannot be told from a real trend in readers."
READERSHIP_TERMS = [
    ("Average issue", "The currency: the title's average-issue audience in the trusted survey."),
    ("Index", "An issue's audience, where the title's average issue is 100. The raw index is before shrinkage."),
    ("Provisional", "The issue is still being measured, so its figure may move."),
    ("Above or below average", "Issues whose 95% interval leaves out 100. About 1 in 20 may do so by chance."),
    ("Volatility", "The standard deviation of a title's true indices, net of sampling error, in index points."),
    ("Pace", "How fast an issue builds. At +5 its index is 5% higher at any age than at twice that age."),
    ("Flag", "The figure rests on few readers, weeks or issues, or has no currency."),
]
TITLES = (
    "Points are estimates and bars are their 95% intervals. Crosses are the survey's raw figures, before shrinkage."
)
GROUPS = " Each title's total is shown here, and its groups are in the workbook."
LATEST_ONLY = "These are the latest issues of each title's total: {:,} of {:,} rows. Save them all with --output."
CHANGES = "Rows that differ, counting each title's total and groups: {}."
NOTHING = {
    "changes": "Nothing has changed since the last release.",
    "skipped": "Every title and group was estimated.",
    "standouts": "No issue is credibly above or below average.",
    "seasonality": "The seasonal pattern needs two years of final issues.",
    "year-on-year": "No issue has one a year before it.",
}
SCHEDULE = {
    "total": "The schedule's delivery in all.",
    "title": "Delivery by title.",
    "insertion": "Delivery by insertion.",
    "week": "Delivery by week.",
}
READERSHIP_SHEETS = {
    "issues": "Every issue of every title and group. Next week's release can take this workbook as its previous one",
    "titles": "Each title's and group's issues, volatility and tests",
    "standouts": "The issues that are credibly above or below average",
    "changes": "What differs from the previous release",
    "skipped": "The titles and groups that could not be estimated",
    "readings": "The readings as used, with filled gaps marked",
    "persistence": "Whether issues that start above the median stay there",
    "above-median": "Whether each reading is above its week's median",
    "persistence-counts": "How many issues were above the median in each number of weeks",
    "mri-working": "The working of the paper's shrinkage rule",
    "pace": "How fast each issue builds",
    "pace-test": "Whether issues build at different speeds",
    "accumulation": "The share of an issue's audience built by each week",
    "seasonality": "The index of each calendar month",
    "year-on-year": "Each issue against the one a year before",
}
TOO_FEW_TO_TEST = "There are too few final issues to tell."
# For each test: its question, then the answer when the test finds something, and when it does not.
PERSISTENCE = (
    "Do issues differ?",
    "Yes. Issues that start above the median tend to stay there",
    "There is no clear sign that they differ by more than sampling error",
)
PACE = ("Do they build alike?", "No. Some issues find their readers faster than others", "No clear difference in pace")
SIZE = ("Does size affect pace?", "Yes. Larger issues build {}", "No clear link between an issue's size and its pace")

STUDY = (
    "The data are taken as the population. New pairs of panels are drawn from it many times, every method is fitted"
    " to the same pair, and its estimates are scored against the population's own incremental reach."
)
STUDY_TERMS = [
    ("Truth", "The population's incremental reach."),
    ("RMSE", "Root mean squared error of demographic cells, of groups or of the total, as a share of the truth."),
    ("Bias share", "Squared bias as a share of the cells' mean squared error. The rest is variance."),
    ("Coverage", "How often the 95% intervals held the truth."),
]
STUDY_PAIRS = (
    "Each point is one simulated pair of panels, with its error by cell as a share of the true incremental reach."
    " Below the line, {} had the smaller error. At most {:,} points are drawn."
)
STUDY_MSE = "Mean squared error (MSE) is in squared percentage points."

SHEETS = {
    "reach": "Incremental, TV, online, overlapping and net reach",
    "compare": "Incremental reach by each method, beside the direct count",
    "frequency": "Reach at each number of exposures or more",
    "delivery": "Impressions, GRPs, average frequency and on-target share",
    "build-up": "Cumulative reach by week",
    "cost": "Cost per reach point and per thousand people reached, with the whole spend set against each row",
    "checks": "The two assumptions behind borrowing, graded",
    "gain": "The effective sample size gained",
    "segments": "The segments of DEIR's tree",
    "cross-validation": "DEIR's error at each tree size and set of weights",
    "difference": "The first less the second, for each figure",
}
