import { Refusal } from "../../core/errors";
import { refusalIn } from "../../kube/edit";

const inUsersTerms = (field: string): string => field.replace(/^spec(\.|$)|^<nil>$/, "");

/** The server's refusal of a write, in the program's terms. Any other error comes back as it is. */
export function explainRefusal(error: unknown): unknown {
  const status = refusalIn(error);
  if (!status) return error;
  const { message = "", details } = status;
  // For a patch, the whole object is quoted before this.
  const [, ...strict] = message.split("strict decoding error: ");
  const unknown = [...(strict.at(-1) ?? "").matchAll(/unknown field "([^"]*)"/g)].map(
    ([, field]) => `${inUsersTerms(field!)} is not a field of this server's HyperShift`,
  );
  const causes = (details?.causes ?? [])
    .filter((cause) => !cause.message?.includes("some validation rules were not checked"))
    .map(({ field = "", message = "" }) =>
      [inUsersTerms(field), message.replace(/^Invalid value: ("(object|array)"|[{[].*?[}\]]): /, "")]
        .filter(Boolean)
        .join(": "),
    );
  const reasons = [unknown, causes, [message]].find((found) => found.length > 0)!;
  return new Refusal(`the server refused it: ${reasons.join("; ")}`);
}
