apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: cache
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 2Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: glassboard
spec:
  selector:
    matchLabels: { app: glassboard }
  template:
    metadata:
      labels: { app: glassboard }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # They would set variables that start with GLASSBOARD_.
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        - name: seed # The image's prepared results, for the folder that the replicas share.
          image: glassboard
          command: [cp, -ru, /cache/., /shared]
          securityContext: &locked
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: cache, mountPath: /shared }
      containers:
        - name: glassboard
          image: glassboard
          securityContext: *locked
          ports:
            - containerPort: 8501
          envFrom:
            - secretRef: { name: glassboard }
          env:
            - name: STREAMLIT_SERVER_COOKIE_SECRET # Named, so that no pod starts without it.
              valueFrom:
                secretKeyRef: { name: glassboard, key: STREAMLIT_SERVER_COOKIE_SECRET }
            - { name: FORWARDED_ALLOW_IPS, value: "*" } # The policy below admits only nginx.
          resources:
            requests: { cpu: "2", memory: 4Gi }
            limits: { memory: 6Gi }
          readinessProbe:
            exec: &health
              command: [python, /opt/health.py]
            timeoutSeconds: 12
          livenessProbe:
            exec: *health
            initialDelaySeconds: 30
            periodSeconds: 20
            timeoutSeconds: 12
            failureThreshold: 6
          volumeMounts:
            - { name: cache, mountPath: /cache }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: cache
          persistentVolumeClaim: { claimName: cache }
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: replicas
spec:
  clusterIP: None # nginx picks the pod, by the browser's cookie.
  selector: { app: glassboard }
  ports:
    - port: 8501
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-nginx
spec:
  podSelector:
    matchLabels: { app: glassboard }
  ingress:
    - from:
        - podSelector:
            matchLabels: { app: nginx }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: glassboard
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: glassboard }
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 50 }
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 3600 # A pod that stops takes its visitors' uploads with it.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: glassboard
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: glassboard }
