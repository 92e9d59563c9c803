export type Labels = Record<string, string>;

export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: { key: string; operator: string; values?: string[] }[];
}

export function selects(
  { matchLabels = {}, matchExpressions = [] }: LabelSelector,
  labels: Labels = {},
): boolean {
  const hasLabels = Object.entries(matchLabels).every(([key, value]) => labels[key] === value);
  const meetsExpressions = matchExpressions.every(({ key, operator, values }) => {
    const value = labels[key];
    const isPresent = value !== undefined && (!values?.length || values.includes(value));
    return isPresent === (operator === "In" || operator === "Exists");
  });
  return hasLabels && meetsExpressions;
}
