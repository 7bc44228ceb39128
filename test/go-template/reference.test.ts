import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { type Evaluation, renderText, renderValue } from "../../src/capi/model/go-template";
import { FUNCTION_NAMES } from "../../src/capi/model/go-template/call";
import { same } from "../../src/core/values";
import { Random } from "../preview-check/random";
import { toolFolder } from "../support/tools";
import { CALLS, dataOf, templateOf, yamlOf } from "./generate";

const [COUNT, SEED] = [Number(process.env.TEMPLATES ?? 20_000), process.env.TEMPLATE_SEED ?? "1"];

test("the generated templates call every function that we have", () => {
  const generated = Object.values(CALLS).flatMap((calls) => calls.map(([name]) => name));
  expect(FUNCTION_NAMES.filter((name) => !generated.includes(name))).toEqual([]);
});

test("a generated template gives Go's text and value, or fails as in Go, or we cannot tell", () => {
  const cases = Array.from({ length: COUNT }, (_item, index) => {
    const random = new Random(`${SEED}/${index}`);
    return { source: index % 4 === 0 ? yamlOf(random) : templateOf(random), data: dataOf(random) };
  });
  const options = { input: JSON.stringify(cases), encoding: "utf8", maxBuffer: 2 ** 30 } as const;
  const answers = JSON.parse(execFileSync(join(toolFolder("go-template"), "go-template"), options));
  const agrees = (ours: Evaluation<unknown>, failed: boolean, expected: unknown) =>
    ours.state === "known" ? !failed && same(ours.value, expected) : ours.state === "cannot tell" || failed;
  const results = cases.map(({ source, data }, index) => {
    const [go, text, value] = [answers[index], renderText(source, data), renderValue(source, data)];
    const isRight = agrees(text, go.failed && go.failed !== "yaml", go.text) && agrees(value, go.failed, go.value);
    return { source, data, go, text, value, isRight };
  });
  const wrong = results.filter(({ isRight }) => !isRight).sort((a, b) => a.source.length - b.source.length);
  expect(wrong.slice(0, 12).map((result) => JSON.stringify(result))).toEqual([]);

  // "Cannot tell" is never wrong, so most templates must be decided.
  const share = (step: "text" | "value", goFailed: string | undefined) => {
    const such = results.filter(({ go }) => go.failed === goFailed);
    return such.filter((result) => result[step].state !== "cannot tell").length / such.length;
  };
  const shares = {
    text: share("text", undefined),
    value: share("value", undefined),
    failure: share("text", "execute"),
  };
  if (process.env.TEMPLATES) process.stdout.write(`Decided: ${JSON.stringify(shares)}\n`);
  expect(Math.min(...Object.values(shares))).toBeGreaterThan(0.75);
});
