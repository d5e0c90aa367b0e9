/** What went wrong, in the words of whoever refused. S3's errors say most in their name. */
export function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  const message = error.message.replace(/\.$/, "");
  return error.name === "Error" ? message : `${error.name}: ${message}`;
}
