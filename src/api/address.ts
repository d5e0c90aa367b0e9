import { z } from "zod";

const URL = z.string().regex(/^https?:\/\/[-\w.:[\]]+$/);

/** Where peers and clients reach a member. Its PVC has a copy in an annotation. */
export const Address = z.object({ peerURL: URL, clientURL: URL });
export type Address = z.infer<typeof Address>;
