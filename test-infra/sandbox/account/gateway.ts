import type { AwsResponse } from "../world";
import { actionOf, type Call, type HttpRequest, parametersOf, protocolOf, signingScope } from "./call";
import type { Identities } from "./identities";
import { AwsError, errorResponse } from "./protocol";
import type { Scopes } from "./scopes";

export interface Service {
  actionOf?(method: string, url: URL): string | undefined;
  handle(call: Call): Promise<AwsResponse>;
}

/** The one AWS endpoint: finds out who calls, counts the call, and routes it by the service in its signature. */
export class Gateway {
  constructor(
    private readonly identities: Identities,
    private readonly scopes: Scopes,
    private readonly serviceNamed: (name: string) => Service,
  ) {}

  async handle(request: HttpRequest): Promise<AwsResponse> {
    const signed = signingScope(request);
    const protocol = protocolOf(request, signed?.service);
    try {
      if (!signed) throw new AwsError("MissingAuthenticationToken", "Request is missing Authentication Token", 403);
      const caller = this.identities.find(signed.accessKeyId);
      if (!caller) {
        throw new AwsError("InvalidClientTokenId", "The security token included in the request is invalid.", 403);
      }
      const service = this.serviceNamed(signed.service);
      const parameters = parametersOf(request);
      const action = service.actionOf?.(request.method, request.url) ?? actionOf(request, signed.service, parameters);
      this.scopes.admit(caller, `${signed.service}:${action}`, protocol);
      return await service.handle({ ...request, ...signed, caller, action, parameters });
    } catch (error) {
      if (error instanceof AwsError) return errorResponse(protocol, error);
      throw error;
    }
  }
}
