import { Stack } from "../support/stack";
import { type Nvke, openNvke } from "./scenario";

/** A test with a fake and a stack of its own. */
export function onNvke(name: string, run: (nvke: Nvke, stack: Stack) => Promise<void>, token?: string) {
  test.concurrent(name, async () => {
    const nvke = await openNvke(token);
    try {
      await run(nvke, new Stack({ env: nvke.env }));
    } finally {
      await nvke.close();
    }
  });
}
