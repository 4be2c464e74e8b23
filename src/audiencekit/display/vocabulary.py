"""The heading and style of every column that a result has, and the words for its coded values."""

from audiencekit.display.styles import Style

METHODS = {
    "bayes": "Bayesian model",
    "deir": "DEIR",
    "panel_only": "Panel-only tree",
    "fusion": "Fusion",
    "odds_ratio_fusion": "Odds-ratio fusion",
    "direct": "Direct count",
    "ida": "Panels pooled",
    "random_duplication": "Random duplication",
    "ida_and_cia": "Pooled random duplication",
}
FIGURES = {
    "incremental": "Incremental (online only)",
    "both": "TV and online",
    "tv_only": "TV only",
    "tv": "TV",
    "online": "Online",
    "net": "Net (either)",
}
WORDS = {
    "method": METHODS,
    "estimator": METHODS,
    "figure": FIGURES,
    "medium": {"tv": "TV", "online": "Online", "combined": "Combined"},
    "reach": {"tv": "TV", "online": "Online", "incremental": "Incremental", "incremental on tv": "The same on TV"},
}

STEPS = ("exposures", "week", "weeks_above", "month", "replicate")

_NAMES = {
    Style.NOTE: "assumption note verdict reason segment",
    Style.FLAG: "flag",
    Style.GRADE: "grade",
    Style.SHARE: (
        "incremental tv online both tv_only net share_of_online online_panel_reach gain on_target_share truth share"
        " relative_rmse relative_rmse_error group_relative_rmse total_relative_rmse relative_error bias_share"
        " group_coverage total_coverage standard_error margin read share_large_issues share_small_issues"
    ),
    Style.POINTS: "difference bias",
    Style.PEOPLE: (
        "population incremental_people tv_people online_people both_people tv_only_people net_people people"
        " impressions audience previous_audience audience_change delivered_gross planned_gross"
        " cumulative_delivered_gross cumulative_planned_gross"
    ),
    Style.WHOLE: (
        "index raw_index previous_index earlier_index delivery_index average_audience effective_panelists"
        " equivalent_panelists sample_size"
    ),
    Style.CHANGE: "change index_change pace size_effect",
    Style.TENTHS: "grps average_frequency volatility raw_volatility readers_per_copy expected chi_square",
    Style.HUNDREDTHS: "estimate low high survey_week_error residual_error f weight D0 D1 D2 D3",
    Style.MONEY: "spend per_point per_thousand cost cpm planned_cpm",
    Style.P_VALUE: "p_value size_p_value persistence_p pace_p size_pace_p permutation_p survey_week_p chi_square_p",
}
STYLES = {name: style for style, names in _NAMES.items() for name in names.split()}

# Any other heading is the column's name, with spaces and a capital.
HEADINGS = {
    "tv": "TV",
    "tv_only": "TV only",
    "incremental_people": "People",
    "share_of_online": "Share of online",
    "online_panel_reach": "Online panel",
    "grps": "GRPs",
    "average_frequency": "Frequency",
    "on_target_share": "On target",
    "per_thousand": "Per 1,000 reached",
    "difference": "Difference in points",
    "relative_rmse": "RMSE by cell",
    "group_relative_rmse": "RMSE by group",
    "total_relative_rmse": "RMSE in total",
    "mse": "MSE",
    "issue_date": "Issue",
    "earlier_issue_date": "Earlier issue",
    "average_audience": "Average issue",
    "readers_per_copy": "Per copy",
    "delivered_gross": "Delivered",
    "planned_gross": "Planned",
    "cumulative_delivered_gross": "Delivered to date",
    "cumulative_planned_gross": "Planned to date",
    "cpm": "CPM",
    "planned_cpm": "Planned CPM",
    "p_value": "p",
    "cv": "CV",
    "sampling_cv": "Sampling CV",
    "true_cv": "True CV",
    "mean_true_cv": "Mean true CV",
    "df": "df",
    "r": "r",
}
