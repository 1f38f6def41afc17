// Preloaded into a server that has no setting for its address, to keep it on this machine.
import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function (this: Server, port: unknown, ...rest: unknown[]) {
  return Reflect.apply(listen, this, [Number(port), "127.0.0.1", ...rest]);
};
