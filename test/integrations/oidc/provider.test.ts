import { expect, it } from "vitest";
import { oidcConfig } from "../../../src/integrations/oidc/config.ts";
import { identityProvider as client } from "../../../src/integrations/oidc/provider.ts";
import { identityProvider } from "../../support/identity.ts";

const tryClient = async (clientAuthMethods, changes) => {
  const provider = await identityProvider("http://localhost", {}, { clientAuthMethods });
  const roles = [{ group: "staff", role: "viewer" }];
  return client(oidcConfig.parse({ ...provider, roles, ...changes })).tryClient();
};

it.each(["client_secret_basic", "client_secret_post"])(
  "the check of a provider that takes only %s passes, and fails with a wrong secret",
  async (method) => {
    await expect(tryClient([method])).resolves.toBeUndefined();
    await expect(tryClient([method], { clientSecret: "revoked" })).rejects.toThrow(
      "refuses the clientId or the clientSecret",
    );
  },
);

it("the check of a provider that takes no secret says so", async () => {
  await expect(tryClient(["client_secret_jwt"])).rejects.toThrow(
    "takes no client secret, but only client_secret_jwt",
  );
});
