// The page's words for the API's values.

export const number = (value) => value.toLocaleString("en");

export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const quoted = (text) => `“${text}”`;

const HYPHENATED = {
  "single-arm-trial": "Single-arm trial",
  "case-control": "Case-control study",
  "cross-sectional": "Cross-sectional study",
  cohort: "Cohort study",
};

/** "randomised-trial" and "sample_size" as labels. */
export const label = (value) => HYPHENATED[value] ?? capital(value.replace(/[-_]/g, " "));

export const SENTENCE_CLASSES = {
  research_goal: "Aim",
  study_design: "Design",
  patient: "Patients",
  intervention: "Intervention",
  result: "Result",
  finding: "Finding",
  other: "Other",
};

export const MATCHES = {
  full: { sign: "●", meaning: "It has each filtering term in the role asked for." },
  possible: {
    sign: "◐",
    meaning: "It has each filtering term, but some only in another role or as a broader concept.",
  },
  likely: { sign: "◇", meaning: "It lacks a term, but a model judged that it says the same in other words." },
  partial: { sign: "○", meaning: "It has only some of the filtering terms, so it is not counted or exported." },
};
