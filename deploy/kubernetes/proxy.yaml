apiVersion: apps/v1
kind: Deployment
metadata:
  name: nginx
spec:
  replicas: 2 # Both send a browser to the same pod, so what is in front need not be sticky.
  selector:
    matchLabels: { app: nginx }
  template:
    metadata:
      labels: { app: nginx }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: nginx
          image: nginxinc/nginx-unprivileged:1.28-alpine
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          ports:
            - containerPort: 8080
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 1Gi }
          readinessProbe:
            tcpSocket: { port: 8080 }
          volumeMounts:
            - name: nginx
              subPath: glassboard.conf
              mountPath: /etc/nginx/conf.d/default.conf
            - name: nginx
              subPath: replicas-kubernetes.conf
              mountPath: /etc/nginx/glassboard-replicas.conf
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: nginx
          configMap: { name: nginx }
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: glassboard
spec:
  selector: { app: nginx }
  ports:
    - { port: 80, targetPort: 8080 }
