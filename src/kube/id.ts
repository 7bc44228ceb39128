/** What never changes about an object. Pulumi keeps only the id known while it previews an update. */
export interface ObjectRef {
  namespace: string;
  name: string;
  uid: string;
}

export const formatId = ({ namespace, name, uid }: ObjectRef): string => `${namespace}/${name}/${uid}`;

export function parseId(id: string): ObjectRef | undefined {
  const [, namespace, name, uid] = /^([^/]+)\/([^/]+)\/([^/?]+)$/.exec(id) ?? [];
  return namespace && name && uid ? { namespace, name, uid } : undefined;
}
