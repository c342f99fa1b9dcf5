# kubectl apply -k deploy. See docs/hosting.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: glassboard
resources:
  - kubernetes/replicas.yaml
  - kubernetes/proxy.yaml
images:
  - name: glassboard
    newName: registry.example.edu/glassboard # Wherever you pushed the image.
    newTag: 0.1.0
configMapGenerator:
  - name: nginx
    files:
      - nginx/glassboard.conf
      - nginx/replicas-kubernetes.conf
