import { createServer } from "node:http";

const image = { id: "11111111-1111-4111-8111-111111111111", os_distro: "fake" };
const flavors = ["m1.small", "m1.medium", "m1.large"].map((name, index) => ({ id: `${index + 1}`, name, disk: 20 }));

const ANSWERS: Record<string, unknown> = {
  "/compute/flavors/detail": { flavors },
  "/compute/os-keypairs/ops": { keypair: { name: "ops" } },
  "/image/v2/schemas/image": { name: "image", properties: {}, additionalProperties: { type: "string" } },
  "/network/v2.0/networks": { networks: [{ id: "22222222-2222-4222-8222-222222222222", name: "public" }] },
};

/** What Magnum asks Nova, Glance and Neutron while it validates a request. */
export const otherServices = () =>
  createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url!, "http://localhost");
    const name = searchParams.get("name") ?? "";
    const images = name.startsWith("node-image") ? [{ ...image, name }] : [];
    const answer = pathname === "/image/v2/images" ? { images } : ANSWERS[pathname];
    // Magnum does not retry when an idle connection closes as it is reused, so none is kept.
    response.writeHead(answer ? 200 : 404, { "content-type": "application/json", connection: "close" });
    response.end(JSON.stringify(answer ?? { itemNotFound: { code: 404, message: "not found" } }));
  });
